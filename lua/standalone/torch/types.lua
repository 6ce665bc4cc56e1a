-- The element types that C has. `randomLimit` bounds what `tensor:random()` draws; `text` is the ascii file format.

return {
   {name = 'Byte', ctype = 'uint8_t', randomLimit = 2^8},
   {name = 'Char', ctype = 'int8_t', randomLimit = 2^7},
   {name = 'Short', ctype = 'int16_t', randomLimit = 2^15, text = '%d'},
   {name = 'Int', ctype = 'int32_t', randomLimit = 2^31, text = '%d'},
   {name = 'Long', ctype = 'int64_t', randomLimit = 2^63, text = '%d'},
   {name = 'Float', ctype = 'float', randomLimit = 2^24 + 1, text = '%.9g', fractional = true},
   {name = 'Double', ctype = 'double', randomLimit = 2^53, text = '%.17g', fractional = true},
}
