package io.github.redislock.autoconfigure;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Boot 3 renamed {@code spring.redis.*} and ignores the old names, so each instance would lock on its own localhost. */
final class OutdatedProperties {

    private static final String OLD = "spring.redis.";
    private static final String NEW = "spring.data.redis.";
    private static final List<String> SERVER =
            List.of("host", "url", "sentinel.nodes", "cluster.nodes", "masterreplica.nodes");

    private OutdatedProperties() {}

    static void refuse(Environment environment, ConfigurableListableBeanFactory beans) {
        Binder binder = Binder.get(environment);
        Predicate<String> isSet =
                name -> binder.bind(name, Bindable.listOf(String.class)).isBound();
        if (!BootsRedis.followsTheProperties(beans) || SERVER.stream().anyMatch(name -> isSet.test(NEW + name))) {
            return;
        }
        String renames = Stream.concat(SERVER.stream(), Stream.of("port", "database"))
                .filter(name -> isSet.test(OLD + name) && !isSet.test(NEW + name))
                .map(name -> OLD + name + " to " + NEW + name)
                .collect(Collectors.joining(", "));
        if (!renames.isEmpty()) {
            throw new IllegalStateException(
                    "Spring Boot ignores " + OLD + "*, so locks would go to its default Redis on localhost. Rename "
                            + renames + ", and the rest likewise");
        }
    }
}
