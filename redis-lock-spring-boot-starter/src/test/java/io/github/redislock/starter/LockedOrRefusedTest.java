package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.PriorityOrdered;
import org.springframework.http.ResponseEntity;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.context.request.async.DeferredResult;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An annotated method either runs under its lock, or stops start-up with a message that names it. */
class LockedOrRefusedTest extends StarterTestBase {

    interface Annotated<T> {
        @RedisLocked("k:#{#id}")
        String m(T id);
    }

    @RedisLocked("whole")
    interface AnnotatedType {
        String m(String id);
    }

    static class Base {
        public String m(String name) {
            return CurrentLease.get().key();
        }
    }

    static class InheritsTheBody extends Base implements Annotated<String> {}

    static class InheritsForAType extends Base implements AnnotatedType {}

    @ParameterizedTest
    @ValueSource(strings = {"spring.aop.auto=true", "spring.aop.auto=false"})
    void aBodyFromABaseClassIsLocked(String aop) {
        app.withPropertyValues(aop)
                .withBean("one", InheritsTheBody.class)
                .withBean(InheritsForAType.class)
                .run(context -> {
                    @SuppressWarnings("unchecked")
                    Annotated<String> bean = (Annotated<String>) context.getBean("one");
                    assertThat(bean.m("7")).isEqualTo("k:7");
                    assertThat(context.getBean(AnnotatedType.class).m("7")).isEqualTo("whole");
                });
    }

    static class Starts {
        @PostConstruct
        @RedisLocked
        public void m() {}
    }

    static class Stops {
        @PreDestroy
        @RedisLocked
        public void m() {}
    }

    static class Initializes implements InitializingBean {
        @Override
        @RedisLocked
        public void afterPropertiesSet() {}
    }

    static class Closes implements AutoCloseable {
        @Override
        @RedisLocked
        public void close() {}
    }

    static class IsInjected {
        @Autowired
        @RedisLocked
        public void m(RedisLock lock) {}
    }

    @RedisLocked
    static class DeclaresNothing extends Base {}

    static class ReturnsCallable {
        @RedisLocked
        public Callable<String> m() {
            return () -> "";
        }
    }

    static class ReturnsSupplier {
        @RedisLocked
        public Supplier<String> m() {
            return () -> "";
        }
    }

    static class ReturnsStream {
        @RedisLocked
        public Stream<String> m() {
            return Stream.empty();
        }
    }

    static class ReturnsDeferred {
        @RedisLocked
        public DeferredResult<String> m() {
            return new DeferredResult<>();
        }
    }

    static class WrapsAFlux {
        @RedisLocked
        public Mono<ResponseEntity<Flux<String>>> m() {
            return Mono.empty();
        }
    }

    static class ListsFutures {
        @RedisLocked
        public List<CompletableFuture<String>> m() {
            return List.of();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Starts, Starts.m, unlocked",
        "Stops, Stops.m, unlocked",
        "Initializes, afterPropertiesSet, unlocked",
        "Closes, Closes.close, unlocked",
        "IsInjected, IsInjected.m, unlocked",
        "DeclaresNothing, DeclaresNothing, covers nothing",
        "ReturnsCallable, ReturnsCallable.m, follow a Callable",
        "ReturnsSupplier, ReturnsSupplier.m, follow a Supplier",
        "ReturnsStream, ReturnsStream.m, follow a Stream",
        "ReturnsDeferred, ReturnsDeferred.m, follow a DeferredResult",
        "WrapsAFlux, WrapsAFlux.m, follow a Flux",
        "ListsFutures, ListsFutures.m, follow a CompletableFuture"
    })
    @Tag("thorough")
    void aMethodThatCannotBeLockedIsRefusedEvenIfItsBeanIsLazy(String type, String name, String words)
            throws Exception {
        for (boolean lazy : List.of(false, true)) {
            RootBeanDefinition bean =
                    new RootBeanDefinition(Class.forName(getClass().getName() + "$" + type));
            bean.setLazyInit(lazy);
            assertStartFails(
                    app.withInitializer(
                            context -> ((GenericApplicationContext) context).registerBeanDefinition("bean", bean)),
                    name,
                    words);
        }
    }

    static class Plain {
        @RedisLocked("k")
        public Object m(Object result) {
            return result;
        }

        @RedisLocked
        public void start() {}
    }

    @Configuration(proxyBeanMethods = false)
    static class NeededEarly {
        @Bean
        static Early processor(Plain plain) {
            return new Early();
        }

        static class Early implements BeanPostProcessor, PriorityOrdered {
            @Override
            public int getOrder() {
                return 0;
            }
        }
    }

    @Test
    void aBeanThatMissesItsProxyIsRefused() {
        assertStartFails(app.withBean(Plain.class).withUserConfiguration(NeededEarly.class), "Plain.", "no proxy");
        assertStartFails(
                app.withInitializer(context -> context.getBeanFactory().registerSingleton("made", new Plain())),
                "Plain.",
                "'made' has no proxy");
        assertStartFails(
                app.withBean(Plain.class, Plain::new, bean -> bean.setInitMethodName("start")),
                "Plain.start",
                "unlocked");
        app.run(parent -> assertStartFails(
                new ApplicationContextRunner().withParent(parent).withBean(Plain.class), "Plain.", "no proxy"));
    }

    @Test
    void aMockNeedsNoProxy() {
        app.withInitializer(context -> context.getBeanFactory().registerSingleton("mock", Mockito.mock(Plain.class)))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @EnableScheduling
    static class Job {
        @Autowired
        Partner partner;

        @Scheduled(fixedDelay = 3_600_000)
        @RedisLocked
        public void m() {}
    }

    static class Partner {
        @Autowired
        Job job;
    }

    @Test
    void aScheduledMethodInACircularReferenceIsRefused() {
        assertStartFails(
                app.withAllowCircularReferences(true).withBean(Job.class).withBean(Partner.class), "Job.m", "circular");
    }

    @Test
    void aResultThatTurnsOutToBeDeferredFailsTheCall() {
        app.withBean(Plain.class).run(context -> {
            assertThat(context.getBean(Plain.class).m("done")).isEqualTo("done");
            assertThatIllegalStateException()
                    .isThrownBy(() -> context.getBean(Plain.class).m(Mono.never()))
                    .withMessageContainingAll("Plain.m", "cannot follow");
        });
    }

    static class Overloads extends Base {
        @RedisLocked("a:#{#id}")
        public String m(long id) {
            return m("other");
        }

        @Override
        @RedisLocked("b:#{#name}")
        public String m(String name) {
            return name.equals("again") ? m("other") : super.m(name);
        }
    }

    @Test
    void anAnnotatedMethodCalledThroughThisGetsNoLease() {
        app.withBean(Overloads.class).run(context -> {
            Overloads bean = context.getBean(Overloads.class);
            assertThat(bean.m("one")).isEqualTo("b:one");
            assertThatIllegalStateException().isThrownBy(() -> bean.m(1)).withMessageContaining("proxy");
            assertThatIllegalStateException().isThrownBy(() -> bean.m("again")).withMessageContaining("proxy");
        });
    }
}
