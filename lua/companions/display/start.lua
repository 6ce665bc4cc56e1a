-- `th -ldisplay.start`, which programs' instructions give for starting the server.

local folder = require 'companions.image.panes'.folder()
print(('No server is needed. Once the program has shown something, open %s/index.html in a browser.'):format(folder))
