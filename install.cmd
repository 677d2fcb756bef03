@echo off
rem Installs Gastropath on Windows, with a Python of its own. See docs\installing.md.
setlocal

if not exist "%~dp0installer\install.py" (
  echo Extract the whole ZIP file first, and then open install.cmd in the extracted folder.
  goto failed
)
where /q uv
if errorlevel 1 (
  echo Installing uv, which supplies Python.
  powershell -NoProfile -ExecutionPolicy Bypass -Command "irm https://astral.sh/uv/install.ps1 | iex"
  set "PATH=%PATH%;%USERPROFILE%\.local\bin"
)
where /q uv
if errorlevel 1 (
  echo uv could not be installed. Check the internet connection, and run this again.
  goto failed
)

if not defined UV_PYTHON_PREFERENCE set UV_PYTHON_PREFERENCE=only-managed
rem Windows on ARM needs the Python for x64 too, since OpenSlide is not built for it.
uv run --no-project --python cpython-3.12-windows-x86_64-none "%~dp0installer\install.py" %*
if errorlevel 1 goto failed
if not defined CI pause
exit /b 0

:failed
if not defined CI pause
exit /b 1
