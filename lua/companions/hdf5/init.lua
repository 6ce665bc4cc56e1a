-- The hdf5 package, with the interface of DeepMind's torch-hdf5.

require 'cltorch.torch'
local hdf5 = require 'companions.hdf5.package'
require 'companions.hdf5.options'
require 'companions.hdf5.file'

--- The modes are h5py's: 'r', 'r+', 'w', 'w-' or 'x', and 'a', which is the default.
function hdf5.open(name, mode)
   return hdf5.HDF5File(name, mode)
end

_G.hdf5 = hdf5
return hdf5
