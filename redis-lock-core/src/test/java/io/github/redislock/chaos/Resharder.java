package io.github.redislock.chaos;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMinutes;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Moves slots between the shards of a Cluster. A move that another fault interrupts is finished and never undone: to
 * undo it would leave the old owner serving a slot without the keys that had already left, which is like deleting them.
 */
@RequiredArgsConstructor
final class Resharder {

    private record Primary(RedisServer server, ClusterNode node) {}

    private final ServerGroup group;

    /** The shard that each slot was last sent to. */
    private final Map<Integer, Integer> destinations = new LinkedHashMap<>();

    /** Moves the slots of some locks, some others, and every other time the slot with a primary's recovery record. */
    synchronized List<Integer> moveSome(Random dice) {
        List<Primary> primaries = primaries();
        List<String> keys = new ArrayList<>(Worker.KEYS);
        Collections.shuffle(keys, dice);
        List<Integer> slots = new ArrayList<>();
        keys.subList(0, 8).forEach(key -> slots.add(ClusterSlotHashUtil.calculateSlot("lock:" + key)));
        dice.ints(4, 0, ClusterNode.SLOTS).forEach(slots::add);
        if (dice.nextBoolean()) {
            slots.add(Math.max(
                    0,
                    primaries
                            .get(dice.nextInt(Deployment.SHARDS))
                            .node()
                            .slots()
                            .nextSetBit(0)));
        }
        Collections.shuffle(slots, dice);
        for (int slot : slots) {
            int shard = dice.nextInt(Deployment.SHARDS);
            destinations.put(
                    slot, primaries.get(shard).node().slots().get(slot) ? (shard + 1) % Deployment.SHARDS : shard);
            eventually(ofMinutes(1), this::repair);
        }
        return slots;
    }

    /** Takes a step towards every slot being where it was sent, and tells whether they all were already. */
    synchronized boolean repair() {
        try {
            List<Primary> primaries = primaries();
            for (Map.Entry<Integer, Integer> move : destinations.entrySet()) {
                int slot = move.getKey();
                Primary target = primaries.get(move.getValue());
                if (primaries.stream()
                        .anyMatch(one -> one.node().moving().get(slot)
                                || one.node().slots().get(slot) != one.equals(target))) {
                    finish(slot, target, primaries);
                    return false;
                }
            }
            return true;
        } catch (IllegalStateException | UncheckedIOException interrupted) {
            return false;
        }
    }

    private void finish(int slot, Primary target, List<Primary> primaries) {
        Primary owner = primaries.stream()
                .filter(one -> one.node().slots().get(slot))
                .findFirst()
                .orElse(target);
        if (!owner.equals(target) && !target.node().slots().get(slot)) {
            group.moveSlot(slot, owner.server(), target.server(), () -> {});
        } else {
            target.server()
                    .call("CLUSTER", "SETSLOT", slot, "NODE", target.node().id());
            target.server().call("CLUSTER", "BUMPEPOCH");
        }
        for (Primary each : primaries) {
            each.server().call("CLUSTER", "SETSLOT", slot, "NODE", target.node().id());
            each.server().call("CLUSTER", "SETSLOT", slot, "STABLE");
        }
    }

    /** Returns the primary of each shard, or throws if a server is down or a shard has not exactly one. */
    private List<Primary> primaries() {
        return IntStream.range(0, Deployment.SHARDS)
                .mapToObj(shard -> {
                    List<Primary> found = IntStream.of(shard, shard + Deployment.SHARDS)
                            .mapToObj(group.servers()::get)
                            .map(server -> new Primary(
                                    server,
                                    ClusterNode.parse(
                                            server.call("CLUSTER", "NODES").toString())))
                            .filter(candidate -> candidate.node().primary())
                            .toList();
                    if (found.size() != 1) {
                        throw new IllegalStateException("Shard " + shard + " is failing over");
                    }
                    return found.get(0);
                })
                .toList();
    }
}
