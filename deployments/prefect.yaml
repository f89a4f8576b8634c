# Deploys the Run flow to a team's own Prefect server. See README.md in this folder.
name: switchgate

# The flow comes from the package installed on the worker, so there is no code to pull.
pull: []

deployments:
  - name: "{{ $SWITCHGATE_DEPLOYMENT }}"
    entrypoint: switchgate.flows.run.run_flow
    parameters:
      monitor_file: "{{ $SWITCHGATE_MONITOR }}"
    work_pool:
      name: "{{ $SWITCHGATE_WORK_POOL }}"
      job_variables:
        env:
          SWITCHGATE_HOME: "{{ $SWITCHGATE_HOME }}"
