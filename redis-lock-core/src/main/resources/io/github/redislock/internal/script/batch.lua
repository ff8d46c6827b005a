-- ARGV: the server time after which this must not run; four arguments for the ledger, if there is one; then for each
-- operation a header and its arguments. A header is two digits, the numbers of keys and of arguments, and then the
-- operation's name.
-- Reply: the server time, then a result or an error text for each operation.
local replies = {now, nil} -- Room for one result.
if now > tonumber(ARGV[1]) then
  return replies -- The sender may have sent these again by now, and gone on to other things.
end

local function run(name, ...)
  local result = quickly(name, ...)
  if result then
    return result
  end
  define_the_rest()
  unconfirmed_for = nil
  if ledger then
    ledger.restore()
  end
  return ops[name](...)
end

local KEYS, ARGV, unpack, pcall, byte, sub = KEYS, ARGV, unpack, pcall, string.byte, string.sub
local key, arg, count = 1, 2, 1
if ledger then
  if not ledger.open(ARGV[2], ARGV[3], ARGV[4], ARGV[5]) then
    return redis.error_reply('FORGOT the ledger is gone')
  end
  arg = 6
end
while ARGV[arg] do
  local keys, args = byte(ARGV[arg], 1, 2)
  keys, args = keys - 48, args - 48
  lock, queue, record, fence, shares, waits = unpack(KEYS, key, key + keys - 1)
  local ok, result = pcall(run, sub(ARGV[arg], 3), unpack(ARGV, arg + 1, arg + args))
  count = count + 1
  replies[count] = ok and result or type(result) == 'table' and result.err or tostring(result)
  key, arg = key + keys, arg + 1 + args
end
if ledger then
  pcall(ledger.sweep) -- The operations have run, and their results must be told whatever happens here.
end
return replies
