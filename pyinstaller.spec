from PyInstaller.utils.hooks import collect_data_files, collect_submodules

PACKAGES = ("shello", "truncation", "trust")

analysis = Analysis(
    ["shello/__main__.py"],
    # Subcommands, providers and rules load by name, where PyInstaller cannot see them.
    hiddenimports=[module for package in PACKAGES for module in collect_submodules(package)],
    datas=[data for package in PACKAGES for data in collect_data_files(package)],
)
EXE(PYZ(analysis.pure), analysis.scripts, analysis.binaries, analysis.datas, name="shello")
