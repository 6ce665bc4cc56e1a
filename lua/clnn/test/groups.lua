-- Each name has its cases in clnn.test.cases.<name>, and what Torch7 gave for them in clnn.test.recorded.<name>.
return {
   'activations',
   'criteria',
   'dense',
   'convolutions',
   'pooling',
   'resampling',
   'sparse',
}
