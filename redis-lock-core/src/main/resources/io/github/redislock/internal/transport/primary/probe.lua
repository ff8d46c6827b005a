-- Tells whether KEYS[2] exists on the server that a proxy picks for KEYS[1]. Then, given ARGV[1], sets or deletes it.
local found = redis.call('EXISTS', KEYS[2])
if ARGV[1] then
  redis.call('DEL', KEYS[2]) -- Also before setting, because at maxmemory a script may not start with a write that allocates.
end
if ARGV[1] == 'set' then
  redis.call('SET', KEYS[2], '') -- With no TTL, which would make it the first key that a full cache evicts.
end
return {found}
