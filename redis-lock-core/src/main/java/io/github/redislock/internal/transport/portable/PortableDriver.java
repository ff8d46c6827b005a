package io.github.redislock.internal.transport.portable;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.ServerInfo;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Driver;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;
import org.springframework.data.redis.connection.RedisServer;

/** Connects through the application's factory. */
@RequiredArgsConstructor
final class PortableDriver implements Driver {

    private static final Duration SAME_START = Duration.ofSeconds(3);

    private final RedisConnectionFactory factory;
    private final Policy policy;

    /** The run id of a server for which the factory proved to have no Sentinel. A refreshed factory may have one. */
    private volatile String withoutSentinels = "";

    /** Each denied attempt to subscribe keeps a connection, so there is no second. */
    private volatile @Nullable RuntimeException denial;

    private volatile @Nullable PortableSubscription latest;

    /** A client can stay connected to a primary that Sentinel has replaced, so it is not taken at its word. */
    @Override
    public Connection connect(Address server) {
        Connection connection = new PortableConnection(factory, policy.names());
        try {
            ServerInfo info = serverInfo(connection);
            String run = info.get("run_id");
            if (!run.isEmpty()
                    && !run.equals(withoutSentinels)
                    && !info.get("redis_mode").equals("cluster")
                    && !info.get("server_mode").equals("cluster")) {
                Optional<List<String>> primaries = primariesOfSentinel();
                if (primaries.isEmpty()) {
                    withoutSentinels = run;
                } else if (!primaries.get().contains(run)) {
                    throw new LockUnavailableException(
                            "Sentinel does not name the server that it reaches as the primary");
                }
            }
            return connection;
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    @Override
    public CompletableFuture<Void> subscribe(Address server, byte[] channel, Consumer<byte[]> onMessage) {
        RuntimeException denied = denial;
        if (denied != null) {
            throw denied;
        }
        try {
            PortableSubscription subscription = new PortableSubscription(onMessage);
            CompletableFuture<Void> ended = subscription.start(factory, channel, policy.commandTimeout());
            latest = subscription;
            return ended;
        } catch (RuntimeException e) {
            denial = Reply.isDenial(Errors.reason(e)) ? e : null;
            throw e;
        }
    }

    @Override
    public String name() {
        return "portable";
    }

    @Override
    public boolean reachesClusterNodes() {
        return false;
    }

    /** The address is hidden, so this looks for the server among this machine's processes. */
    @Override
    public boolean isLocal(Address server, Connection connection) {
        ServerInfo info = serverInfo(connection);
        Instant started = Instant.now().minusSeconds(info.number("uptime_in_seconds"));
        return ProcessHandle.of(info.number("process_id"))
                .map(ProcessHandle::info)
                .filter(process -> process.command()
                        .filter(command -> command.matches("(?i).*(redis|valkey)[^/\\\\]*"))
                        .isPresent())
                .flatMap(ProcessHandle.Info::startInstant)
                .filter(start -> Duration.between(start, started).abs().compareTo(SAME_START) < 0)
                .isPresent();
    }

    @Override
    public void close() {
        Optional.ofNullable(latest).ifPresent(subscription -> subscription.awaitClosed(policy.commandTimeout()));
    }

    /** Returns the run ids of the primaries that one Sentinel names, or nothing if the factory has no Sentinels. */
    private Optional<List<String>> primariesOfSentinel() {
        try (RedisSentinelConnection sentinel = factory.getSentinelConnection()) {
            return Optional.ofNullable(sentinel)
                    .map(open -> open.masters().stream()
                            .filter(primary ->
                                    !String.valueOf(primary.getFlags()).contains("failover_in_progress"))
                            .map(RedisServer::getRunId)
                            .toList());
        } catch (InvalidDataAccessResourceUsageException | UnsupportedOperationException none) {
            return Optional.empty();
        } catch (RuntimeException e) {
            // Lettuce's factory sends the question to its ordinary server instead.
            if (Reply.isDenial(Errors.reason(e)) && !Errors.reason(e).startsWith("NOPERM")) {
                return Optional.empty();
            }
            throw e;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ServerInfo serverInfo(Connection connection) {
        List<Reply> replies = connection.exchange(policy.commandTimeout(), Request.of("INFO", "server"));
        return ServerInfo.of(replies.get(0).denied() ? List.of() : replies);
    }
}
