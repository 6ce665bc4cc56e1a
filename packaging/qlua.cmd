@rem Runs the th beside it, for programs that are written for Qt's Lua.
@setlocal
@set CLTORCH_QLUA=1
@"%~dp0th.exe" %*
