package io.github.redislock.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.BinaryJedisPubSub;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;

/** Connects with Jedis, outside the application's pool. */
final class JedisDriver implements Driver {

    private final RedisConfiguration configuration;
    private final JedisClientConfig theirs;
    private final Duration timeout;

    private JedisDriver(JedisConnectionFactory factory, Duration timeout) {
        this.configuration = Driver.configurationOf(factory, factory.getStandaloneConfiguration());
        // The finished client settings, with the application's customizers applied.
        this.theirs = (JedisClientConfig) requireNonNull(Driver.field(factory, "clientConfig"));
        this.timeout = timeout;
    }

    static Driver create(RedisConnectionFactory factory, Duration timeout) {
        return new JedisDriver((JedisConnectionFactory) factory, timeout);
    }

    @Override
    public RedisConfiguration configuration() {
        return configuration;
    }

    @Override
    public Connection connect(Address server) {
        return open(server, settings());
    }

    @Override
    public Connection connectToSentinel(Address sentinel) {
        RedisSentinelConfiguration sentinels = (RedisSentinelConfiguration) configuration;
        char[] password = sentinels.getSentinelPassword().toOptional().orElse(null);
        return open(
                sentinel,
                settings()
                        .database(0)
                        .credentials(new DefaultRedisCredentials(sentinels.getSentinelUsername(), password)));
    }

    @Override
    public CompletableFuture<Void> subscribe(Address server, byte[] channel, Consumer<byte[]> onMessage) {
        JedisConnection connection = open(server, settings());
        CompletableFuture<Void> subscribed = new CompletableFuture<>();
        BinaryJedisPubSub listener = new BinaryJedisPubSub() {
            @Override
            public void onSubscribe(byte[] to, int channels) {
                subscribed.complete(null);
            }

            @Override
            public void onMessage(byte[] from, byte[] message) {
                onMessage.accept(message);
            }
        };
        CompletableFuture<Void> ended = connection.run(jedis -> listener.proceed(jedis, channel));
        ended.whenComplete((done, failure) -> connection.close());
        try {
            CompletableFuture.anyOf(subscribed, ended).get(timeout.toNanos(), NANOSECONDS);
            return ended;
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            connection.close();
            throw new LockUnavailableException("could not subscribe", e);
        }
    }

    @Override
    public void close() {}

    private DefaultJedisClientConfig.Builder settings() {
        return DefaultJedisClientConfig.builder().from(theirs).timeoutMillis((int)
                Math.min(timeout.toMillis(), Integer.MAX_VALUE));
    }

    private static JedisConnection open(Address address, DefaultJedisClientConfig.Builder settings) {
        JedisClientConfig config = settings.build();
        Socket socket =
                new DefaultJedisSocketFactory(new HostAndPort(address.host(), address.port()), config).createSocket();
        // Jedis would reconnect through this factory, but only ever gets the one socket back.
        return new JedisConnection(new redis.clients.jedis.Connection(() -> socket, config), socket);
    }
}
