-- Returns the member of `shares` for one permit of a lease. It carries the size that its holder gave.
local function share(owner, permits, number)
  return permits == '0' and owner or owner .. '/' .. permits .. (number > 1 and '+' .. number or '')
end
