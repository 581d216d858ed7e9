"""Why a judge's step is not taken. Each front end has its own way to say so."""


class RefusalError(Exception):
    """The base of the rest."""


class InvalidAnswerError(RefusalError):
    """What was given is no answer. The message tells the judge why."""


class UnknownJudgeError(RefusalError):
    """Nobody has this token."""


class OutdatedError(RefusalError):
    """The task, or the consent text, is no longer the one that the judge was shown."""


class AlreadyAnsweredError(RefusalError):
    """Another answer to the task is stored."""


class ClosedError(RefusalError):
    """This person may not take part. The message tells them why."""
