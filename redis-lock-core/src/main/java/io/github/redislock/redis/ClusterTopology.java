package io.github.redislock.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.redis.ClusterView.Node;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/** A shard for each primary. A promoted replica takes over its predecessor's shard, and with it that one's history. */
final class ClusterTopology extends DiscoveredTopology<ClusterView> {

    private static final long ROUTINE_NANOS = SECONDS.toNanos(5);

    private final List<Address> seeds;
    private volatile List<Node> nodes = List.of();
    private volatile @Nullable Shard[] bySlot = new Shard[ClusterSlotHashUtil.SLOT_COUNT];

    ClusterTopology(Environment environment, Runnable onConnected, RedisClusterConfiguration configuration) {
        super(environment, Authority.CLUSTER, onConnected, ROUTINE_NANOS);
        this.seeds = Address.of(configuration.getClusterNodes());
    }

    /** The primaries, whose verdict counts. When one is lost, also those who may know its successor. */
    @Override
    List<Address> addresses() {
        boolean searching = shards.isEmpty() || shards.stream().anyMatch(shard -> shard.link.session() == null);
        Stream<Address> members = nodes.stream()
                .filter(node -> searching || !node.slots().isEmpty())
                .map(Node::address);
        return Stream.concat(members, searching ? seeds.stream() : Stream.empty())
                .distinct()
                .toList();
    }

    @Override
    Wire connect(Address informant) {
        Address preferred = nodes.stream()
                .filter(node -> node.address().equals(informant))
                .map(node -> node.addresses().get(0))
                .findAny()
                .orElse(informant);
        try {
            return environment.driver.connect(preferred);
        } catch (RuntimeException e) {
            if (preferred.equals(informant)) {
                throw e;
            }
            return environment.driver.connect(informant);
        }
    }

    @Override
    ClusterView question(Wire wire, Address informant) {
        Reply reply = wire.exchange(environment.settings.commandTimeout(), Request.of("CLUSTER", "NODES"))
                .get(0);
        return ClusterView.parse(reply.orThrow().text(0), informant);
    }

    @Override
    void learn(ClusterView newest, Collection<Answer<ClusterView>> answers) {
        List<Node> primaries = newest.primaries();
        if (!newest.nodes().equals(nodes)) {
            nodes = newest.nodes();
            assignShards(newest, primaries);
        }
        Set<String> voters = primaries.stream().map(Node::id).collect(Collectors.toSet());
        for (Node primary : primaries) {
            int slot = homeSlot(primary);
            Shard shard = slot < 0 ? null : bySlot[slot];
            for (boolean healthy : shard == null ? List.<Boolean>of() : List.of(false, true)) {
                // A primary that has voted for a successor may not have heard yet that it won, but does flag this one.
                Predicate<ClusterView> namesIt = view -> voters.contains(view.informant())
                        && view.ownerOf(slot)
                                .filter(owner -> owner.id().equals(primary.id()) && !(healthy && owner.failing()))
                                .isPresent();
                majority(answers, voters.size(), namesIt)
                        .ifPresent(askedAt -> requireNonNull(shard).link.named(primary.address(), askedAt, healthy));
            }
        }
    }

    @Override
    @Nullable
    Shard shardFor(int slot) {
        return bySlot[slot];
    }

    private void assignShards(ClusterView view, List<Node> primaries) {
        @Nullable Shard[] next = bySlot.clone();
        for (Node primary : primaries) {
            int home = homeSlot(primary);
            if (home >= 0) {
                Shard shard = shardOf(primary, bySlot[home], primaries);
                shard.link.pointAt(primary.addresses(), home, view.replicasOf(primary));
                primary.slots().stream().forEach(slot -> next[slot] = shard);
            }
        }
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

    /** Returns the slot of a primary's witness, or -1 if the key prefix puts every lock on another primary. */
    private int homeSlot(Node primary) {
        int slot = environment.names.onlySlot().orElse(primary.slots().nextSetBit(0));
        return primary.slots().get(slot) ? slot : -1;
    }

    private Shard shardOf(Node primary, @Nullable Shard predecessor, List<Node> primaries) {
        for (Shard shard : shards) {
            if (shard.link.pointsAt(primary.address())) {
                return shard;
            }
        }
        boolean replaced =
                predecessor != null && primaries.stream().noneMatch(node -> predecessor.link.pointsAt(node.address()));
        return replaced ? requireNonNull(predecessor) : addShard();
    }
}
