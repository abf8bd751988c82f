"""Install the add-on and all it needs into .venv, then open the canvas or run the tests.

python tools/start.py          the canvas; with no display, the same analysis as text
python tools/start.py test     the tests; further arguments go to pytest
python tools/start.py wheel    only build the wheel, to drop on Orange's Options > Add-ons
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
# What Qt's wheels link to, by Debian's and Ubuntu's names. Desktops have nearly all of them.
QT_LIBRARIES = """
    fonts-dejavu-core fonts-symbola
    libasound2 libdbus-1-3 libegl1 libfontconfig1 libgbm1 libgl1 libglib2.0-0
    libgssapi-krb5-2 libnss3 libx11-xcb1 libxcb-cursor0 libxcb-dri3-0 libxcb-icccm4 libxcb-image0
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1
    libxcb-util1 libxcb-xfixes0 libxcb-xkb1 libxcomposite1 libxdamage1 libxi6 libxkbcommon-x11-0
    libxkbcommon0 libxkbfile1 libxrandr2 libxtst6
"""


def run(*command):
    if code := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(code)


def install_qt_libraries():
    listing = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n"]
    # Newer releases add "t64" to some names.
    present = subprocess.check_output(listing, text=True).replace("t64\n", "\n").splitlines()
    missing = [name for name in QT_LIBRARIES.split() if f"installed {name}" not in present]
    if missing:
        print("Qt needs these system packages, which apt will install:", *missing, flush=True)
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        run(*apt, "update", "-qq")
        run(*apt, "install", "-y", "-qq", *missing)


def build_wheel():
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ".")
    newest = max((ROOT / "dist").glob("*.whl"), key=os.path.getmtime)
    print(f"In Orange, open Options > Add-ons, and drop this file on that window:\n{newest}")


def main():
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Orange3-EDM needs Python 3.11 or later.")
    if sys.argv[1:] == ["wheel"]:
        build_wheel()
        return
    testing = sys.argv[1:2] == ["test"]
    if sys.argv[1:] and not testing:
        sys.exit(__doc__)
    if shutil.which("apt-get") and (
        testing or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    ):
        install_qt_libraries()

    # Once installed, starting needs no network until the requirements change.
    requirements, installed = (ROOT / "setup.py").read_bytes(), PROGRAMS.parent / "installed-setup"
    if not installed.exists() or installed.read_bytes() != requirements:
        print("Installing into .venv. The first time takes a few minutes.", flush=True)
        venv.create(PROGRAMS.parent, with_pip=True, symlinks=os.name != "nt")
        run(PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", ".[gui,test]")
        installed.write_bytes(requirements)

    if testing:
        run(PROGRAMS / "python", "-m", "pytest", "-n", "auto", "--maxprocesses=4", *sys.argv[2:])
    else:
        run(PROGRAMS / "orange-edm", "demo")


if __name__ == "__main__":
    main()
