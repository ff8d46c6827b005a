-- Sets of hash slots, written as ranges such as 0-99,200-200.

-- Returns the slots that are in at least `least` of the ranges in `counted`, and in none of those in `excluded`.
local function slots_in(least, counted, excluded)
  local steps, edges = {}, {}
  local function step(slot, change)
    if not steps[slot] then
      edges[#edges + 1] = slot
    end
    steps[slot] = (steps[slot] or 0) + change
  end
  for weight, ranges in pairs({[1] = counted, [-2] = excluded}) do
    for first, last in ranges:gmatch('(%d+)%-?(%d*)') do
      step(tonumber(first), weight)
      step(tonumber(last ~= '' and last or first) + 1, -weight)
    end
  end
  table.sort(edges)
  local found, depth, from = {}, 0, nil
  for _, edge in ipairs(edges) do
    depth = depth + steps[edge]
    if from and depth < least then
      found[#found + 1], from = from .. '-' .. (edge - 1), nil
    elseif not from and depth >= least then
      from = edge
    end
  end
  return table.concat(found, ',')
end

local function both(one, other)
  return one == other and one or slots_in(2, one .. ',' .. other)
end

local function either(one, other)
  return (one == other or other == '') and one or slots_in(1, one .. ',' .. other)
end

-- Reads the rest of a node's line: six fields, then its slots. One that is migrating may have lost its keys already.
local function owned_slots(line)
  local migrating = {}
  for slot in line:gmatch('%[(%d+)%->') do
    migrating[#migrating + 1] = slot
  end
  return slots_in(1, line:match('^' .. ('%S+ *'):rep(6) .. '([^%[]*)'), table.concat(migrating, ','))
end
