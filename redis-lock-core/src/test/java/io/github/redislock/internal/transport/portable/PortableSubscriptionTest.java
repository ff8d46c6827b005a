package io.github.redislock.internal.transport.portable;

import static io.github.redislock.testkit.Conditions.throughout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.ServerGroup;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class PortableSubscriptionTest {

    @AutoClose
    final Rig rig = new Rig();

    final CompletableFuture<Void> unsubscribeWritten = new CompletableFuture<>();
    final CompletableFuture<Void> writerGoesOn = new CompletableFuture<>();
    final CompletableFuture<Void> backInThePool = new CompletableFuture<>();

    @Test
    void jedisKeepsItsClusterConnectionUntilTheThreadThatUnsubscribesIsDone() {
        RedisConnectionFactory factory =
                watched(rig.template(Client.JEDIS, Endpoint.cluster(rig.own(ServerGroup.cluster(1, false))))
                        .getRequiredConnectionFactory());
        CompletableFuture<Void> ended =
                new PortableSubscription(message -> {}).start(factory, Rig.LONG, "channel".getBytes(UTF_8));

        ended.complete(null);

        assertThat(unsubscribeWritten).succeedsWithin(Rig.LONG);
        try {
            throughout(ofMillis(300), () -> !backInThePool.isDone());
        } finally {
            writerGoesOn.complete(null);
        }
        assertThat(backInThePool).succeedsWithin(Rig.LONG);
    }

    private RedisConnectionFactory watched(RedisConnectionFactory factory) {
        UnaryOperator<Object> slowToClose = subscription -> after(subscription, "close", nothing -> {
            unsubscribeWritten.complete(null);
            return writerGoesOn.join();
        });
        return (RedisConnectionFactory) after(
                factory,
                "getConnection",
                connection -> after(
                        after(connection, "getSubscription", slowToClose),
                        "subscribe",
                        nothing -> backInThePool.complete(null)));
    }

    private static Object after(Object target, String method, UnaryOperator<Object> then) {
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.addAdvice((MethodInterceptor)
                call -> call.getMethod().getName().equals(method) ? then.apply(call.proceed()) : call.proceed());
        return proxy.getProxy();
    }
}
