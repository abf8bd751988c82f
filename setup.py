import runpy
from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py


class BuildWithHelp(build_py):
    """The canvas's offline help is made from the manual at every build."""

    def run(self):
        runpy.run_path("tools/build_help.py", run_name="__main__")
        super().run()


setup(
    name="Orange3-EDM",
    version="0.3.0",
    description="Orange add-on that shows what students know, from what they did.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "educational data mining", "learning curves", "DataShop"],
    python_requires=">=3.11",
    packages=find_namespace_packages(include=["orangecontrib.*"]),
    package_data={
        "orangecontrib.edm": ["datasets/*", "help/**/*", "tutorials/*", "widgets/icons/*"],
        "orangecontrib.edm.core.beliefs.tasks": ["equations/*.csv"],
    },
    cmdclass={"build_py": BuildWithHelp},
    # No bound may exclude a version that Orange's installers hold (.ci/orange-installer-pins.txt).
    # `.ci/check-install lowest` runs the tests on the lowest versions that are allowed here.
    install_requires=[
        "orange3>=3.40",
        "orange-widget-base>=4.25",
        "AnyQt>=0.2",
        "fpdf2>=2.9",
        "Jinja2>=3.1.2",  # pandas needs it to write a result as LaTeX
        "joblib>=1.3",
        "matplotlib>=3.8",
        "numpy>=1.26.1",  # earlier ones cannot open a model that was saved beside NumPy 2
        "openpyxl",
        "pandas>=2.2",
        "pyarrow>=17",
        # From 26, pyarrow fails beside NumPy 1 without telling pip. Orange may have come with
        # NumPy 1 on these versions of Python, and we must not replace it.
        "pyarrow<26; python_version < '3.13'",
        "pyqtgraph>=0.13.3",
        "python-calamine>=0.12",
        "PyYAML>=6.0.1",
        "rapidfuzz>=3.6",
        "scikit-learn>=1.5.1",
        "scipy>=1.13.1",  # 1.13.0 does not add up the repeated cells of a sparse array
        "threadpoolctl>=3.1",
        "tree-sitter>=0.25",  # earlier ones cannot load today's C grammar
        "tree-sitter-c>=0.24.1",
        "tree-sitter-java>=0.23.5",
        "uharfbuzz>=0.45",  # beside an earlier one, fontTools cannot put a font in a PDF
        "XlsxWriter>=3.1",
    ],
    extras_require={
        "gui": ["PyQt6", "PyQt6-WebEngine"],
        "test": ["pytest", "pytest-xdist", "hypothesis", "pypdf", "beautifulsoup4"],
        "dev": ["ruff", "mypy", "import-linter", "build", "uv"],
        "bench": ["glum", "pymdptoolbox", "distributed"],
    },
    entry_points={
        "console_scripts": ["orange-edm = orangecontrib.edm.cli:main"],
        "orange3.addon": ["edm = orangecontrib.edm"],
        "orange.widgets": ["Student Modeling = orangecontrib.edm.widgets"],
        "orange.widgets.tutorials": ["Student Modeling = orangecontrib.edm.tutorials"],
        "orange.canvas.help": ["html-index = orangecontrib.edm.widgets:WIDGET_HELP_PATH"],
    },
)
