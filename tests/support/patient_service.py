"""The service, with minutes to answer each prompt, so that a browser on a busy machine keeps up.

Pass `PATIENT` to `serving` as its `wrapper`. tests/challenges tests the real limits.
"""

import sys

PATIENT = [sys.executable, __file__]

if __name__ == "__main__":
    from gaussianface.challenges import records
    from gaussianface.challenges.rules import plan
    from gaussianface.challenges.rules import steps as rules
    from gaussianface.commands.cli import app

    limits = ("ANSWER_SECONDS", "FIRST_ANSWER_SECONDS", "RETURN_SECONDS", "BOTH_WAYS_SECONDS")
    for name in limits:
        assert getattr(rules, name)
        setattr(rules, name, 900)
    records.LIFE_SECONDS = records.SILENCE_SECONDS = 900
    plan.LONG_WAIT_SHARE = 0
    app(sys.argv[sys.argv.index("serve") :])
