"""Make Ctrl-C end the command at once, even inside another library's long call."""

import signal


def end_at_once_on_interrupt() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
