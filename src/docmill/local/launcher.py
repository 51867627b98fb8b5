"""A script that becomes another program: `launcher.py LOCK USER PROGRAM [ARGUMENT...]`.

With a LOCK file it detaches first, and holds that lock for life. With a USER it leaves root.
Neither is safe between fork and exec in a caller that has threads, hence a process of its own.
It runs without site-packages, so it imports the standard library alone.
"""

import ctypes
import fcntl
import os
import pwd
import signal
import sys

# From linux/prctl.h, securebits.h and capability.h.
PR_SET_SECUREBITS = 28
PR_SET_NO_NEW_PRIVS = 38
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_RAISE = 2
SECBIT_NO_SETUID_FIXUP = 1 << 2
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_OVERRIDE = 1


def detach(lock_path: str) -> None:
    """Carry on in an orphan. The parent exits once that holds the lock, or has given up."""
    wait_end, signal_end = os.pipe()
    if os.fork():
        os.close(signal_end)
        os.read(wait_end, 1)
        os._exit(0)
    lock = os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o600)
    os.set_inheritable(lock, True)
    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(signal_end)


def become(user: str) -> None:
    """Change user, keeping of root's powers only that of passing file permissions.

    So the home, and folders such as /root above it, stay closed to that user's other processes.
    Docker grants this capability by default, unlike mounts, namespaces or CAP_DAC_READ_SEARCH.
    """
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def prctl(option: int, first: int, second: int = 0) -> None:
        check(libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))

    account = pwd.getpwnam(user)
    # Keeps capabilities across setuid(), and makes access(), which Postgres calls, honour them.
    prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    kept = 1 << CAP_DAC_OVERRIDE
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    check(libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept, kept, 0, 0, 0)))
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE)
    prctl(PR_SET_NO_NEW_PRIVS, 1)


def main(lock_path: str, user: str, *command: str) -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    if lock_path:
        detach(lock_path)
    if user:
        try:
            become(user)
        except OSError as error:
            sys.exit(
                f"Root cannot become {user} here ({error}): that takes the capabilities SETUID, "
                "SETGID, SETPCAP and DAC_OVERRIDE. Run docmill as an ordinary user."
            )
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
