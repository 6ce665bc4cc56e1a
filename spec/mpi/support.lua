-- Starts jobs on this machine, with each MPI held to shared memory and the loopback interface.

local support = require('spec.support').extended()

-- hwloc's plug-ins would look for X servers and load the OpenCL drivers. Open MPI refuses root unless told twice.
local ENVIRONMENT = 'HWLOC_COMPONENTS=-gl,-opencl UCX_TLS=self,sm '
   .. 'OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1'

-- A job that hangs is ended, with a status that no spec accepts.
local LIMIT_SECONDS, TIMED_OUT = 300, 124

support.launchers = {
   {name = 'MPICH', program = 'mpirun.mpich', options = '-launcher fork -iface lo -hosts 127.0.0.1'},
   {name = 'Open MPI', program = 'mpirun.openmpi', options = '--oversubscribe --bind-to none --mca pml ob1 '
      .. '--mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo '
      .. '--mca mpi_yield_when_idle 1'},
}

for _, launcher in ipairs(support.launchers) do
   launcher.isInstalled = support.hasCommand(launcher.program)

   --- The shell command that runs th with these words on some ranks. `words.environment` sets variables, and each
   -- rank's shell runs `words.prelude` first.
   function launcher.command(ranks, words)
      local shell = words.prelude and support.quote{'sh', '-c', words.prelude .. '; exec "$@"', 'sh'} or ''
      return ('%s %s timeout %d %s %s -n %d %s scripts/th %s </dev/null'):format(ENVIRONMENT, words.environment or '',
         LIMIT_SECONDS, launcher.program, launcher.options, ranks, shell, support.quote(words))
   end

   --- The output of a job that must succeed.
   function launcher.run(ranks, words)
      local status, output = support.shell(launcher.command(ranks, words))
      assert(status == 0, ('the job ended with status %d:\n%s'):format(status, output))
      return output
   end

   --- The output of a job that must fail, without hanging.
   function launcher.fail(ranks, words)
      local status, output = support.shell(launcher.command(ranks, words))
      assert(status ~= 0 and status ~= TIMED_OUT, ('the job ended with status %d:\n%s'):format(status, output))
      return output
   end
end

--- Takes busted's `describe` and `pending`, and describes `specs(launcher)` for each MPI that is installed.
function support.withEachMpi(describe, pending, subject, specs)
   for _, launcher in ipairs(support.launchers) do
      local name = ('%s under %s'):format(subject, launcher.name)
      if launcher.isInstalled then
         describe(name, function() specs(launcher) end)
      elseif launcher.name == 'Open MPI' then
         support.itWithCommand(launcher.program, true)(name)
      else
         pending(('%s (needs %s)'):format(name, launcher.program))
      end
   end
end

--- The output of th with these words, and no mpirun.
function support.alone(words)
   local status, output = support.shell('scripts/th ' .. support.quote(words))
   assert(status == 0, output)
   return output
end

function support.occurrences(text, pattern)
   return select(2, text:gsub(pattern, ''))
end

return support
