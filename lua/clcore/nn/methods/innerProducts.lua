--- The sums along `dim` of the products of two matrices' elements, as a vector. On a device this stores no product.
return function(left, right, dim)
   if dim == 1 then left, right = left:t(), right:t() end
   local rows, columns = nn.utils.addSingletonDimension(left, 2), nn.utils.addSingletonDimension(right, 3)
   return left.new(left:size(1), 1, 1):bmm(rows, columns):view(-1)
end
