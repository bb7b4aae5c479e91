@echo off
rem Builds the one-file program dist\shello.exe, in an environment of its own.
setlocal
cd /d "%~dp0"
if not defined PYTHON set PYTHON=python

"%PYTHON%" -m venv build\venv
if %errorlevel% neq 0 exit /b 1
build\venv\Scripts\python -m pip install -q --prefer-binary --no-compile -e ".[binary]"
if %errorlevel% neq 0 exit /b 1
build\venv\Scripts\python -m PyInstaller --noconfirm --log-level WARN pyinstaller.spec
if %errorlevel% neq 0 exit /b 1
dist\shello.exe --version
