package io.github.redislock.autoconfigure;

import io.github.redislock.RedisLock;
import java.util.HashSet;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Keeps the locks open until every other bean has been destroyed, and then waits for the handles that are left. Spring
 * would do so only for beans that had a lock injected, and not for those that use the annotation or look it up.
 */
@RequiredArgsConstructor
final class LastToClose implements ApplicationListener<ContextClosedEvent>, DisposableBean {

    static final String NAME = "io.github.redislock.lastToClose";

    private final ConfigurableApplicationContext context;
    private final LockShutdown shutdown;

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext() != context) {
            return;
        }
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        Set<String> needed = new HashSet<>(Set.of(NAME));
        for (String lock : beans.getBeanNamesForType(RedisLock.class, false, false)) {
            beans.registerDependentBean(lock, NAME);
        }
        addDependencies(beans, NAME, needed);
        for (String name : beans.getSingletonNames()) {
            if (!needed.contains(name)) {
                beans.registerDependentBean(NAME, name);
            }
        }
    }

    @Override
    public void destroy() {
        shutdown.awaitHandles();
    }

    private static void addDependencies(ConfigurableListableBeanFactory beans, String name, Set<String> found) {
        for (String dependency : beans.getDependenciesForBean(name)) {
            if (found.add(dependency)) {
                addDependencies(beans, dependency, found);
            }
        }
    }
}
