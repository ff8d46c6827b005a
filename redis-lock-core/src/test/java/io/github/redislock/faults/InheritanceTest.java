package io.github.redislock.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.RedisServer;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** A thread that is started on demand would by default take after whichever caller happened to need it. */
class InheritanceTest {

    private static final InheritableThreadLocal<String> TENANT = new InheritableThreadLocal<>();

    private record Traits(@Nullable String tenant, @Nullable ClassLoader loader, int priority, String group) {
        static Traits ofThisThread() {
            Thread thread = Thread.currentThread();
            return new Traits(
                    TENANT.get(),
                    thread.getContextClassLoader(),
                    thread.getPriority(),
                    thread.getThreadGroup().getName());
        }
    }

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(strings = {"callback", "loss", "leader", "portable"})
    @SuppressWarnings("ThreadPriorityCheck")
    void noThreadTakesAfterTheCallerThatStartedIt(String kind) throws InterruptedException {
        RedisServer server = rig.server();
        RedisConnectionFactory factory =
                rig.template(Client.JEDIS, Endpoint.at(server.port())).getRequiredConnectionFactory();
        CompletableFuture<Traits> seen = new CompletableFuture<>();
        Runnable look = () -> seen.complete(Traits.ofThisThread());
        RedisLock lock = rig.own(new InMemoryRedisLock());
        Thread caller = new Thread(new ThreadGroup("of a tenant"), () -> {
            TENANT.set("first");
            switch (kind) {
                case "callback" -> {
                    LockHandle held = lock.mutex("k").tryAcquire().orElseThrow();
                    lock.mutex("k").acquireAsync(Rig.LONG).thenRun(look);
                    held.close();
                }
                case "loss" -> {
                    lock.mutex("k").tryAcquire().orElseThrow().onLost(look);
                    lock.admin().forceRelease("k");
                }
                case "leader" -> lock.lead("k", lease -> look.run());
                default -> {
                    ProxyFactory watched = new ProxyFactory(RedisConnectionFactory.class, (MethodInterceptor) call -> {
                        if (Thread.currentThread().getName().contains("portable")) {
                            look.run();
                        }
                        return call.proceed();
                    });
                    watched.setTarget(factory);
                    rig.own(new TokenRedisLock(
                            new StringRedisTemplate((RedisConnectionFactory) watched.getProxy()), Rig.QUICK));
                }
            }
        });
        caller.setContextClassLoader(new URLClassLoader(new URL[0], getClass().getClassLoader()));
        caller.setPriority(Thread.MIN_PRIORITY);

        caller.start();
        caller.join();

        assertThat(seen)
                .succeedsWithin(Rig.LONG)
                .isEqualTo(new Traits(null, getClass().getClassLoader(), Thread.NORM_PRIORITY, "system"));
    }
}
