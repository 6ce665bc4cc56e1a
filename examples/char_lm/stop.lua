-- Ends the program with a message for the user, and no traceback.
return function(format, ...)
   io.stdout:flush()
   io.stderr:write('char_lm: ', format:format(...), '\n')
   os.exit(1)
end
