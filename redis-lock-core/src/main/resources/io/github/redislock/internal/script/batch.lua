-- Runs the operations that start.lua has left.
local byte = string.byte

local function run(name, ...)
  local result = quickly(name, ...)
  if not result then
    define_queueing()
    if ledger or not ops[name] then
      define_the_rest()
    end
    if ledger then
      ledger.restore()
    end
    result = ops[name](...)
  end
  -- A lease that another server lacks is not lost.
  return result == 0 and not is_expected_server() and 'REPLACED' or result
end

if ledger then
  if not ledger.open(ARGV[2], unpack(ARGV, 4, 8)) then
    return redis.error_reply('FORGOT the ledger is gone')
  end
  arg = 9
end
local undeclared = sub(ARGV[3], -1) == 'u'
if undeclared then
  KEYS, key, arg = ARGV, arg + 1, arg + 1 + ARGV[arg]
end
once_key = ARGV[3]:find('o') and KEYS[undeclared and arg - 1 or #KEYS]
while ARGV[arg] do
  local keys, args = byte(ARGV[arg], 1, 2)
  keys, args = keys - 48, args - 48
  lock, queue, record, fence, shares, waits, released = unpack(KEYS, key, key + keys - 1)
  keys = undeclared and ledger and keys + 1 or keys
  count = count + 1
  -- Redis checks declared keys before it starts. Otherwise an operation could take a key that has moved for one that is gone.
  -- It refuses to look for an absent key in a slot that is moving, so to find no queue is usually proof enough.
  no_queue, no_record = undeclared and queue and redis.pcall('EXISTS', queue) == 0, false
  if undeclared and not no_queue and type(redis.pcall('EXISTS', unpack(KEYS, key, key + keys - 1))) ~= 'number' then
    replies[count] = 'UNDECLARED'
  else
    if undeclared and ledger then
      pcall(ledger.sweep)
      ledger.turn_to(KEYS[key + keys - 1])
    end
    local ok, result = pcall(run, sub(ARGV[arg], 3), unpack(ARGV, arg + 1, arg + args))
    replies[count] = ok and result or type(result) == 'table' and result.err or tostring(result)
  end
  key, arg = key + keys, arg + 1 + args
end
if ledger then
  pcall(ledger.sweep) -- The operations have run, and their results must be told whatever happens here.
end
return replies
