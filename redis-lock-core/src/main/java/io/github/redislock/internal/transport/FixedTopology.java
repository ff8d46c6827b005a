package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.slf4j.Slf4j;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;

/**
 * One shard at a configured address, or at one of a configured list. An address can be moved to another server while
 * old connections stay up, so this opens a new one now and then to see where it leads.
 */
@Slf4j
final class FixedTopology extends Topology {

    private static final int HEARTBEATS_BETWEEN_CHECKS = 10;

    private final List<Address> addresses;
    private final CommandBatcher batcher = addBatcher();
    private final AtomicBoolean asking = new AtomicBoolean();

    FixedTopology(Environment environment, Runnable onConnected) {
        super(
                environment,
                Authority.ADDRESS,
                onConnected,
                MILLISECONDS.toNanos(HEARTBEATS_BETWEEN_CHECKS * environment.timing.heartbeat()));
        this.addresses = addresses(environment.driver.configuration());
    }

    @Override
    CompletableFuture<Void> discover() {
        batcher.supervisor.pointAt(addresses, 0, 0);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    void submit(Operation operation) {
        batcher.submit(operation);
    }

    /** Connecting again is itself the question, and a missing replica makes the trust ask. */
    @Override
    void doubt() {}

    @Override
    void ask(boolean thoroughly) {
        PrimaryConnection primary = batcher.supervisor.primary();
        if (primary != null && asking.compareAndSet(false, true)) {
            environment.connector.execute(() -> {
                try {
                    verify(primary);
                } catch (RuntimeException e) {
                    log.debug("Could not check where {} leads", primary.address, e);
                } finally {
                    asking.set(false);
                }
            });
        }
    }

    private void verify(PrimaryConnection primary) {
        long askedAt = environment.now();
        if (!leadsTo(primary.address, primary)) {
            batcher.supervisor.drop(primary);
        } else if (addresses.stream().noneMatch(other -> !other.equals(primary.address) && isRival(other, primary))) {
            batcher.supervisor.confirmed(primary, askedAt);
        }
    }

    /** Nothing says which of two primaries in a list is the real one, so neither is vouched for. */
    private boolean isRival(Address other, PrimaryConnection primary) {
        try {
            return !leadsTo(other, primary);
        } catch (RuntimeException replicaOrDown) {
            return false;
        }
    }

    private boolean leadsTo(Address address, PrimaryConnection primary) {
        try (Connection connection = environment.driver.connect(address)) {
            return new Handshake(environment, address, connection, 0).reaches(primary);
        }
    }

    private static List<Address> addresses(RedisConfiguration configuration) {
        if (configuration instanceof RedisSocketConfiguration socket) {
            return List.of(new Address(socket.getSocket(), 0));
        }
        List<RedisStandaloneConfiguration> servers =
                configuration instanceof RedisStaticMasterReplicaConfiguration group
                        ? group.getNodes()
                        : List.of((RedisStandaloneConfiguration) configuration);
        return servers.stream()
                .map(server -> new Address(server.getHostName(), server.getPort()))
                .toList();
    }
}
