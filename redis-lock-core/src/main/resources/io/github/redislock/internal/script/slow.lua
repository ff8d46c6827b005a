-- Defines `slowly`, which runs any function in `ops`. Those that a contended mutex needs come first, the rest on first use.
local ops = {}
$include(numbers, record, token, timestamp, holder, queue, gaps, mutex)$

local function define_the_rest()
  $include(member, cover, held, shares, waits, admin, replay, restore)$
end

pass_on_to_a_waiter = pass_on

function slowly(name, ...)
  local has_the_rest = ops.replay ~= nil
  if not has_the_rest and (ledger or not ops[name]) then
    define_the_rest()
  end
  if ledger then
    ledger.restore()
  end
  return ops[name](...)
end
