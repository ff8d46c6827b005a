-- Runs the operations that start.lua has left.
local byte = string.byte
local last_flag = sub(ARGV[3], -1)
local undeclared = last_flag == 'u'
if ledger then
  if not ledger.open(ARGV[2], unpack(ARGV, 4, 8)) then
    return redis.error_reply('FORGOT the ledger is gone')
  end
  arg = 9
end

if undeclared then
  KEYS, key, arg = ARGV, arg + 1, arg + 1 + ARGV[arg]
elseif KEYS[9] and not keys_each and byte(ARGV[arg]) > 49 then -- There are several operations, and the first has a queue's key.
  keys_each = byte(ARGV[arg]) - 48
  $include(look)$
end
once_key = last_flag == 'o' and KEYS[#KEYS] or undeclared and ARGV[3]:find('o') and KEYS[arg - 1]

-- quick.lua and slow.lua define these on first use.
local quick_by_name, slowly, pass_on_to_a_waiter = {}, nil, nil
while ARGV[arg] do
  local name, keys, args = sub(ARGV[arg], 3), byte(ARGV[arg], 1, 2)
  keys, args = keys - 48, args - 48
  lock, queue, record, fence, shares, waits, released = unpack(KEYS, key, key + keys - 1)
  queues_found = keys == keys_each and queues_found or nil
  keys = undeclared and ledger and keys + 1 or keys

  -- Redis checks declared keys before it starts. Otherwise an operation could take a key that has moved for one that is gone.
  -- It refuses to look for an absent key in a slot that is moving, so to find no queue is usually proof enough.
  local no_queue = queues_found == 'none' or undeclared and queue and redis.pcall('EXISTS', queue) == 0
  local ok, result, is_wanted = true, nil, nil
  if undeclared and not no_queue and type(redis.pcall('EXISTS', unpack(KEYS, key, key + keys - 1))) ~= 'number' then
    result = 'UNDECLARED'
  else
    if undeclared and ledger then
      pcall(ledger.sweep)
      ledger.turn_to(KEYS[key + keys - 1])
    end
    local quickly = quick_by_name[name]
    if not quickly then
      $include(quick)$
      quick_by_name[name] = quickly
    end
    if quickly then
      ok, result, is_wanted = pcall(quickly, no_queue, unpack(ARGV, arg + 1, arg + args))
    end
  end

  if ok and (is_wanted or not result) then
    if not slowly then
      $include(slow)$
    end
    queues_found = queues_found == 'all' and 'all' or nil -- This one may start a queue. To expect one in vain only costs time.
    if is_wanted then
      local passed, failure = pcall(pass_on_to_a_waiter)
      ok, result = passed, passed and result or failure
    else
      ok, result = pcall(slowly, name, unpack(ARGV, arg + 1, arg + args))
    end
  end
  if result == 0 then -- A lease that another server lacks is not lost.
    ok, result = pcall(function()
      $include(expected)$
      return expected and 0 or 'REPLACED'
    end)
  end
  key, arg = key + keys, arg + 1 + args
  replies[#replies + 1] = ok and result or type(result) == 'table' and result.err or tostring(result)
end
if ledger then
  pcall(ledger.sweep) -- The operations have run, and their results must be told whatever happens here.
end
return replies
