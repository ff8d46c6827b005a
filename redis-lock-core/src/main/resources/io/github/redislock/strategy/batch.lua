-- ARGV: the server time after which the sender will have given up, then for each operation its name, its numbers of
-- keys and arguments, and its arguments. Reply: the server time, then a result or an error text for each operation.
local replies = {now}
if now > tonumber(ARGV[1]) then
  return replies -- The sender may have withdrawn these already, so running them now could orphan a key.
end

local key, arg, last = 1, 2, #ARGV
while arg <= last do
  local keys, args = tonumber(ARGV[arg + 1]), tonumber(ARGV[arg + 2])
  lock, queue, record, fence, shares = unpack(KEYS, key, key + keys - 1)
  local ok, result = pcall(ops[ARGV[arg]], unpack(ARGV, arg + 3, arg + 2 + args))
  replies[#replies + 1] = ok and result or type(result) == 'table' and result.err or tostring(result)
  key, arg = key + keys, arg + 3 + args
end
return replies
