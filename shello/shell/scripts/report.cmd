@echo off
rem Runs after the command. With /u the report is UTF-16, whatever the console's code page is.
set __shello_code=%errorlevel%
"%ComSpec%" /d /u /c "cd&set&echo end">"%~dp0report"
exit %__shello_code%
