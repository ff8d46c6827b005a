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
local KEYS, ARGV, pcall, try, sub = KEYS, ARGV, pcall, redis.pcall, string.sub
local replies = {now, nil, nil} -- Room for one result, and that of `once`.
local millis_to_deadline = ARGV[1] - now
if millis_to_deadline < 0 then
  return replies -- The sender may have sent these again by now, and gone on to other things.
elseif sub(ARGV[3], 1, 1) == 'v' then
  $include(expected)$
  if not expected then
    return redis.error_reply('REPLACED the connection leads to another server now')
  end
end

-- Where the next operation has its first key and its header.
local key, arg = 1, 4

-- Which queues look.lua found: 'none', 'all', or nil for anything else. It holds up to the first operation with another number of keys.
local queues_found, keys_each
if ARGV[4] == '41token_release' or ARGV[4] == '44token_take' then
  keys_each = 4
  $include(look)$
end

-- Leases of the token strategy on keys that nobody else wants take less time than batch.lua needs to find their
-- functions. So they are done here, up to the first operation that is anything else, or a take or release that fails.
-- If a take fails half-way, batch.lua takes it for one that was sent again.
while queues_found == 'none' do
  local header, keys, args, result = ARGV[arg], 4, 1
  if header == '41token_release' then
    result = try('GET', KEYS[key]) == ARGV[arg + 1] and try('DEL', KEYS[key]) == 1 and 1
  elseif header == '44token_take' then
    local taken = try('SET', KEYS[key], ARGV[arg + 1], 'NX', 'PX', ARGV[arg + 2])
    if taken and not taken.err then
      local count, previous = ARGV[arg + 3], nil
      fence, args = KEYS[key + 3], 4
      if count == '1' then
        $include(clock)$
        previous = try('SET', fence, clock, 'PX', '60000', 'GET')
        result = (not previous or (tonumber(previous) or micros) < micros) and $TOKEN_FLOOR$ < micros and micros
      end
      if not result then
        $include(numbers)$
        local reserved, first = pcall(reserve_tokens, count, previous)
        result = reserved and first
      end
    end
  elseif header == '10once' then
    once_key = KEYS[key]
    $include(once)$
    keys, args, result = 1, 0, runs
  elseif not header then
    return replies
  end
  if not result then
    break
  end
  key, arg = key + keys, arg + 1 + args
  replies[#replies + 1] = result
end
