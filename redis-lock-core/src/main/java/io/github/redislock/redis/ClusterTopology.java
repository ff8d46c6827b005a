package io.github.redislock.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.convert.Converters;

/** A shard for each primary. A promoted replica takes over its predecessor's shard, and with it that one's history. */
final class ClusterTopology extends DiscoveredTopology {

    private static final long REFRESH_NANOS = SECONDS.toNanos(5);

    private final List<Address> seeds;
    private List<Address> nodes;
    private volatile @Nullable Shard[] bySlot = new Shard[ClusterSlotHashUtil.SLOT_COUNT];

    ClusterTopology(Environment environment, Runnable onConnected, RedisClusterConfiguration configuration) {
        super(environment, onConnected, REFRESH_NANOS);
        this.seeds = Address.of(configuration.getClusterNodes());
        this.nodes = seeds;
    }

    @Override
    List<Address> informants() {
        return nodes;
    }

    @Override
    Wire connect(Address informant) {
        return environment.driver.connect(informant);
    }

    @Override
    Request question() {
        return Request.of("CLUSTER", "NODES");
    }

    @Override
    void learn(Reply reply, Address informant) {
        Set<Address> known = new LinkedHashSet<>(seeds);
        Map<Address, int[]> primaries = new HashMap<>();
        for (RedisClusterNode node : Converters.toSetOfRedisClusterNodes(reply.text(0))) {
            // A node that has met no other does not know its own address.
            Address address = node.hasValidHost() ? Address.of(node) : informant;
            known.add(address);
            int[] slots = node.getSlotRange().getSlotsArray();
            if (slots.length > 0) {
                primaries.put(address, slots);
            }
        }
        nodes = List.copyOf(known);

        @Nullable Shard[] next = bySlot.clone();
        primaries.forEach((address, slots) -> {
            Shard shard = shardOf(address, bySlot[slots[0]], primaries.keySet());
            shard.link.pointAt(List.of(address));
            Arrays.stream(slots).forEach(slot -> next[slot] = shard);
        });
        bySlot = next;

        Set<Shard> serving = new HashSet<>(Arrays.asList(next));
        for (Shard shard : List.copyOf(shards)) {
            if (!serving.contains(shard)) {
                shards.remove(shard);
                // Late, so that what is in flight can return and be redirected.
                environment.after(environment.settings.commandTimeout().toNanos(), shard::close);
            }
        }
    }

    @Override
    @Nullable
    Shard shardFor(int slot) {
        return bySlot[slot];
    }

    private Shard shardOf(Address primary, @Nullable Shard predecessor, Set<Address> primaries) {
        for (Shard shard : shards) {
            if (shard.link.pointsAt(primary)) {
                return shard;
            }
        }
        boolean replaced = predecessor != null && primaries.stream().noneMatch(predecessor.link::pointsAt);
        return replaced ? requireNonNull(predecessor) : addShard();
    }
}
