-- Minimises f + g by ISTA with backtracking, or with `params.doFistaUpdate` by FISTA (Beck and Teboulle, 2009).
-- `f(x, 'dx')` gives the smooth part and its gradient, and `shrink(x, L)` applies g's proximal map in place.
-- Returns x and a record of each iteration, and leaves the last L in `params`.

-- Moves `x` from `y` by the longest step at which f stays under its quadratic bound.
local function backtrack(f, shrink, x, y, params)
   local loss, gradient = f(y, 'dx')
   gradient = gradient:clone()
   local record = {L = params.L or 0.1}
   for attempt = 1, params.maxline or 20 do
      if attempt > 1 then record.L = record.L * (params.Lstep or 1.5) end
      shrink(x:add(y, -1 / record.L, gradient), record.L)
      local move = x - y
      record.nline, record.Fply = attempt, f(x)
      record.Q = loss + gradient:dot(move) + record.L / 2 * move:dot(move)
      if record.Fply <= record.Q then break end
   end
   params.L = record.L
   return record
end

return function(f, g, shrink, x, params)
   params = params or {}
   local y, previous, pace, history = x:clone(), x:clone(), 1, {}
   for i = 1, params.maxiter or 50 do
      local record = backtrack(f, shrink, x, y, params)
      record.Gply = g(x)
      record.F, history[i] = record.Fply + record.Gply, record

      local nextPace = params.doFistaUpdate and (1 + math.sqrt(1 + 4 * pace ^ 2)) / 2 or 1
      y:add(x, -1, previous):mul((pace - 1) / nextPace):add(x)
      previous, pace = previous:copy(x), nextPace
      if params.verbose then
         record.xk, record.y = x:clone(), y:clone()
         print(('<optim.FistaLS> iteration %d: %g, with L = %g'):format(i, record.F, record.L))
      end
      if i > 1 and math.abs(record.F - history[i - 1].F) <= (params.errthres or 1e-4) then break end
   end
   return x, history
end
