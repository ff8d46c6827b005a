-- Looks for the queues of all operations at once. It takes each to have `keys_each` keys, of which the queue is the second.
local queues = {KEYS[2]}
for i = keys_each + 2, #KEYS - keys_each + 2, keys_each do
  queues[#queues + 1] = KEYS[i]
end
local found = redis.pcall('EXISTS', unpack(queues))
queues_found = found == 0 and 'none' or found == #queues and 'all' or nil
