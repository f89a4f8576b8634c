# Deploys one Monitor's audit, Run, search and verification to a team's own Prefect server. See README.md in this folder.
name: switchgate

# The flows come from the package installed on the worker, so there is no code to pull.
pull: []

definitions:
  work_pool: &work_pool
    name: "{{ $SWITCHGATE_WORK_POOL }}"
    job_variables:
      env:
        SWITCHGATE_MONITOR: "{{ $SWITCHGATE_MONITOR }}"

deployments:
  - name: "{{ $SWITCHGATE_NAME }}-audit"
    entrypoint: switchgate.flows.deployed.audit
    tags: [switchgate]
    work_pool: *work_pool
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC

  # A Run and a search spend money, so they have no schedule.
  - name: "{{ $SWITCHGATE_NAME }}-run"
    entrypoint: switchgate.flows.deployed.run
    tags: [switchgate]
    work_pool: *work_pool

  - name: "{{ $SWITCHGATE_NAME }}-search"
    entrypoint: switchgate.flows.deployed.search
    tags: [switchgate]
    work_pool: *work_pool

  # Add a schedule here to have an approved switch verified regularly. That spends money.
  - name: "{{ $SWITCHGATE_NAME }}-verify"
    entrypoint: switchgate.flows.deployed.verify
    tags: [switchgate]
    work_pool: *work_pool
