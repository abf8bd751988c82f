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
    version="0.2.0",
    description="Orange add-on that shows what students know, from what they did.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "educational data mining", "learning curves", "DataShop"],
    python_requires=">=3.11",
    packages=find_namespace_packages(include=["orangecontrib.*"]),
    package_data={
        "orangecontrib.edm": ["datasets/*", "help/**/*", "tutorials/*", "widgets/icons/*"]
    },
    cmdclass={"build_py": BuildWithHelp},
    # No bound may exclude a version that Orange's installers hold (.ci/orange-installer-pins.txt).
    install_requires=[
        "orange3>=3.40",
        "orange-widget-base",
        "AnyQt",
        "fpdf2>=2.9",
        "Jinja2",  # pandas needs it to write a result as LaTeX
        "joblib",
        "matplotlib",
        "numpy>=1.25",
        "pandas",
        "pyarrow",
        "pyqtgraph",
        "python-calamine>=0.12",
        "PyYAML",
        "rapidfuzz",
        "scikit-learn>=1.5",
        "scipy>=1.13",
        "threadpoolctl",
        "tree-sitter>=0.23",
        "tree-sitter-c>=0.23",
        "tree-sitter-java>=0.23",
        "uharfbuzz",
        "XlsxWriter",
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
