-- `require 'qt'`. Many programs try it with pcall, to learn whether they run in qlua and should show every step.
-- As in Torch7, that try fails in th.

local isTried = require 'companions.halves.isTried'

if not os.getenv 'CLTORCH_QLUA' and isTried(1) then
   package.loaded.qt = nil -- `require` has marked it as loading
   error('qt: to show its windows, run the program with qlua', 0)
end
return require 'companions.qt.package'
