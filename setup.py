from pathlib import Path

from setuptools import find_namespace_packages, setup

setup(
    name="Orange3-EDM",
    version="0.1.0",
    description="Orange add-on that shows what students know, from what they did.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "educational data mining", "learning curves", "DataShop"],
    python_requires=">=3.11",
    packages=find_namespace_packages(include=["orangecontrib.*"]),
    package_data={"": ["*.svg", "*.ows", "*.html", "*.png", "*.gz", "*.zip", "*.csv", "*.txt"]},
    install_requires=[
        "orange3>=3.40",
        "orange-canvas-core",
        "orange-widget-base",
        "AnyQt",
        "chardet",
        "joblib",
        "matplotlib",
        "numpy",
        "openpyxl",
        "pandas",
        "pyarrow",
        "Pygments",
        "pyqtgraph",
        "scikit-learn",
        "scipy",
        "threadpoolctl",
    ],
    extras_require={
        "gui": ["PyQt6", "PyQt6-WebEngine"],
        "test": ["pytest", "pytest-xdist", "hypothesis"],
        "dev": ["ruff", "mypy", "import-linter", "build", "markdown"],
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
