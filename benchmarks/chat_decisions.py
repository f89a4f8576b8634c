"""Precision and recall of `record find`, on a generated export of 2,000 conversations.

A model wrote and labelled every sentence, after the rules were written, and the rules were not
changed to fit them. Run it as `python -m benchmarks.chat_decisions`.
"""

import json
import random
import tempfile
from pathlib import Path
from zipfile import ZipFile

from switchgate.tasks.governance.record.chats import find_passages

DECISIONS = {
    "alignment": """
We built the test set from 400 March tickets, with the personal data removed.
Let's draw the eval set from last month's production logs.
Our golden set comes from the questions that sales collected in the pilot.
OK so the benchmark is going to be 300 real chats sampled by category.
I wrote the test cases by hand, since we had no traffic yet.
Decision: no synthetic examples in the eval data.
For the record, those 250 questions were all pulled out of Zendesk in January.
We agreed to take the holdout set from the German market only.
Going with Priya's spreadsheet of escalations as the basis for testing.
We'll generate a synthetic test set and have support check a tenth of it.""",
    "calibration": """
We picked Claude as the judge because the bot itself runs on GPT.
Let's use a panel of three judges from different vendors.
From now on the grader is Gemini, as the cheaper one kept missing wrong totals.
I've decided against having a model judge its own answers.
We're going with Llama for judging, since nothing may leave our network.
Sonnet will do the scoring, and that's final.
Our judge is GPT-4o at temperature zero.
We dropped the small evaluator model after it preferred the longer answer every time.
Team settled on Mistral as judge yesterday.
I'll have the bigger model mark the answers instead.""",
    "drift": """
When the annotators disagree, we'll let Maria make the call.
We decided that a kappa under 0.6 means the raters get retrained.
Let's settle split labels by majority of three.
Our two reviewers are far apart on tone, so we keep only the items where they agree on the score.
Going forward, conflicts between labelers go to the weekly meeting.
Tom and Ines scored a third of them differently, and we threw those out.
We agreed to drop the examples with annotator disagreement.
The rule is that a tie between raters counts as a fail.
Disputed labels get a third opinion, as of today.
I'm keeping both labels where the graders differ.""",
    "regression": """
We'll add the refund hallucination to the regression suite.
Let's keep every known failure as a test case that must pass before a release.
I added last week's jailbreak to the eval set.
From now on each incident gets an example in the test set.
We decided to track the wrong-currency bug as a known issue and check it on each model.
The date mix-up must never come back, so it goes on the list we rerun each time.
Our known failures are the VAT question and the two Dutch prompts.
Agreed with Sam that the policy mistakes become regression tests.
Putting the 12 bad answers from the outage into the suite.
We keep the prompts that it got wrong in a separate benchmark.""",
    "staleness": """
We'll refresh the benchmark every quarter.
Let's retire the old test set, since every model scores 98% on it.
I decided to replace a fifth of the eval examples each month.
Our golden set is stale, so it gets rebuilt in June.
Going forward we rotate the holdout set after each launch.
The questions are a year old, and we're swapping them for new ones next sprint.
We agreed to resample the eval data whenever a new product ships.
The plan is to update the benchmark twice a year.
New test set every six months, signed off by Lena.
We chose to keep the saturated benchmark for one more cycle.""",
}
# Each stands in a conversation about models, which is the harder case.
LOOK_ALIKES = """
Should we build the test set from production logs?
Which model makes the best judge?
Maybe we use Gemini as the judge, I am not sure.
We haven't decided how often to refresh the benchmark.
What do people do when annotators disagree?
Explain what a regression suite is for known failures.
The paper says that its benchmark was sampled from Reddit.
Many teams use a model from another vendor as a judge.
We could add the failures to the test set one day.
Let's talk about the judge model tomorrow.
We decided to refresh the landing page next week.
I'll use linear regression to predict the failure rate.
We agreed to move the standup to ten.
Our reviewers are split on whether to use tabs.
I built a benchmark from scratch for the database driver.
We picked Postgres because the team knows it.
Don't judge me, but I keep my prompts in a Word file.
Let's replace the flaky unit test cases in the payments service.
A colleague at another firm retired their benchmark last year.
Write a blog post on why eval sets go stale.
Translate this: annotators often disagree on sarcasm.
I'll read up on kappa and rater agreement tonight.
The test set is in the shared folder.
Imagine we chose Claude as the judge and it was biased.
We will fix the login bug before Friday.""".strip().splitlines()
OTHER_SUBJECTS = """
We picked Anna as the judge for the baking contest panel.
Our benchmark is the S&P 500, and we'll replace it with a world index.
Let's draw the test data from the soil samples in the north field.
The reviewers disagree, so we decided to resubmit the paper.
Give me a recipe for lentil soup.""".strip().splitlines()
PROPOSALS = {
    "calibration": "I recommend a judge from another model family.",
    "staleness": "I'd suggest that you refresh the eval set every quarter.",
    "alignment": "You should sample the test set from real tickets.",
}


def conversation(dice):
    """Its title, its turns, and the sentence with its section where one is planted."""
    title, draw = "Support bot", dice.random()
    opening = [("user", "I'm working on our support bot's prompt."), ("assistant", "Go ahead.")]
    if draw < 0.15:
        section = dice.choice([*DECISIONS])
        said = dice.choice(DECISIONS[section].strip().splitlines())
        return title, [*opening, ("user", f"Thanks. {said} Now the next thing.")], (said, section)
    if draw < 0.21:
        (section, said), accepted = dice.choice([*PROPOSALS.items()]), draw < 0.17
        reply = "Yes, let's do that." if accepted else "OK, but that is too dear for us."
        turns = [*opening, ("user", "Any advice?"), ("assistant", said), ("user", reply)]
        return title, turns, (said, section) if accepted else None
    if draw < 0.6:
        return title, [*opening, ("user", dice.choice(LOOK_ALIKES))], None
    return "Something else", [("user", dice.choice(OTHER_SUBJECTS)), ("assistant", "I see.")], None


def as_chatgpt(id_, title, turns):
    nodes = {"root": {"message": None, "parent": None}}
    for number, (role, text) in enumerate(turns):
        content = {"content_type": "text", "parts": [text]}
        message = {"author": {"role": role}, "create_time": 1780000000.5, "content": content}
        nodes[f"node-{number}"] = {"message": message, "parent": [*nodes][-1]}
    return {"id": id_, "title": title, "mapping": nodes, "current_node": [*nodes][-1]}


def as_claude(id_, title, turns):
    messages = [
        {
            "sender": role.replace("user", "human"),
            "created_at": "2026-05-28T20:26:40.5Z",
            "text": text,
            "content": [{"type": "text", "text": text}],
        }
        for role, text in turns
    ]
    return {"uuid": id_, "name": title, "chat_messages": messages}


def measured(folder):
    """How many passages were found, how many were planted, and how many are both."""
    dice, chats, planted = random.Random(7), [], set()
    for number in range(2000):
        title, turns, plant = conversation(dice)
        chats.append((as_chatgpt, as_claude)[number % 2](str(number), f"{title} {number}", turns))
        planted |= {(f"{title} {number}", *plant)} if plant else set()
    with ZipFile(export := Path(folder, "export.zip"), "w") as archive:
        archive.writestr("conversations.json", json.dumps(chats))
    found = {(one.conversation, one.quotation, one.section) for one in find_passages(export)}
    return len(found), len(planted), len(found & planted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found, planted, right = measured(folder)
    print(f"precision {right}/{found} = {right / found:.0%}")
    print(f"recall {right}/{planted} = {right / planted:.0%}")
