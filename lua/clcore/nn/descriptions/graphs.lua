-- The classes of nngraph.

return {
   gModule = {
      replay = 'modules nInputs verbose name innode outnode forwardnodes backwardnodes fg bg',
      helpers = 'runForwardFunction',
   },
   ModuleFromCriterion = {replay = 'criterion'},
}
