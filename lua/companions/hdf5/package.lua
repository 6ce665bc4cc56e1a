-- The table that holds the package's classes.

return {}
