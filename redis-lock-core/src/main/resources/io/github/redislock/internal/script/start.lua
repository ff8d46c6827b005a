-- How a call begins, and most calls end.
-- ARGV: the server time after which this must not run; the epoch; the flags; five arguments for the ledger, if there is
-- one; then for each operation a header and its arguments. A header is two digits, the numbers of keys and of arguments,
-- and then the operation's name. The flags are, in this order:
--   v  the server must first be verified
--   g  a release may grant its key to a waiter
--   o  the last operation is `once`, and its key is also the last of all
--   u  the keys are undeclared, since they are in several slots of a Cluster node. Their number and they themselves
--      come before the first header. With a ledger, each operation's keys are followed by the ledger of their slot
-- Reply: the server time, then a result or an error text for each operation.
local KEYS, ARGV, pcall, sub = KEYS, ARGV, pcall, string.sub
local replies = {now, nil} -- Room for one result.
if now > tonumber(ARGV[1]) then
  return replies -- The sender may have sent these again by now, and gone on to other things.
elseif sub(ARGV[3], 1, 1) == 'v' and not is_expected_server() then
  return redis.error_reply('REPLACED the connection leads to another server now')
end

-- Where the next operation has its first key and its header, and how long the reply is.
local key, arg, count = 1, 4, 1

-- Defining the functions in the files that follow takes longer than taking or releasing a key that nobody else wants. So
-- such operations are done here, up to the first that is anything else. With a ledger or undeclared keys, that is the first.
local function run_uncontended()
  -- Each has four keys, and the second is its queue. A key that is picked wrongly belongs to one that is not done here.
  local queues = {KEYS[2]}
  for i = 6, #KEYS, 4 do
    queues[#queues + 1] = KEYS[i]
  end
  local found = call('EXISTS', unpack(queues))
  local result = found == 0
  contended = found == #queues
  while result do
    local header, keys, args = ARGV[arg], 4, 1
    if header == '41token_release' then
      result = call('GET', KEYS[key]) == ARGV[arg + 1] and call('DEL', KEYS[key])
    elseif header == '44token_take' then
      fence, args = KEYS[key + 3], 4
      result = call('SET', KEYS[key], ARGV[arg + 1], 'NX', 'PX', ARGV[arg + 2]) and reserve_tokens(ARGV[arg + 3])
    else
      keys, args = 1, 0
      result = header == '10once' and once(KEYS[key])
    end
    if result then
      key, arg, count = key + keys, arg + 1 + args, count + 1
      replies[count] = result
    end
  end
end

-- If a take fails half-way, batch.lua takes it for one that was sent again.
if (ARGV[4] == '41token_release' or ARGV[4] == '44token_take') and pcall(run_uncontended) and not ARGV[arg] then
  return replies
end
