-- Returns 0 if none of the operations has a queue, and 1 if all have. It takes each to have `keys` keys, of which the
-- queue is the second, so the answer holds only up to the first that has another number.
local function look_for_queues(keys)
  local queues = {KEYS[2]}
  for i = keys + 2, #KEYS - keys + 2, keys do
    queues[#queues + 1] = KEYS[i]
  end
  local found = redis.pcall('EXISTS', unpack(queues))
  return found == 0 and 0 or found == #queues and 1 or nil
end
