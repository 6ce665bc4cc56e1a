@rem Installed under each command's name. Runs that command with the th beside it.
@"%~dp0th.exe" "%~dp0..\share\lua\5.1\cltorch\commands\%~n0" %*
