package io.github.redislock.persistence;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.query.Procedure;
import org.springframework.data.jpa.repository.support.JpaRepositoryFactoryBean;
import org.springframework.data.repository.core.RepositoryInformation;
import org.springframework.data.util.Streamable;
import org.springframework.util.ObjectUtils;

/** Lets an entity that a repository's query returns count as found again. Hibernate has no event for that. */
public final class RepositoryFinds implements BeanPostProcessor {

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof JpaRepositoryFactoryBean<?, ?, ?> repository) {
            repository.addRepositoryFactoryCustomizer(factory -> factory.addRepositoryProxyPostProcessor(
                    (proxy, information) -> proxy.addAdvice((MethodInterceptor) call -> {
                        Object result = call.proceed();
                        for (EntitiesInDoubt entities : Sessions.tracked()) {
                            if (returnsMappedRows(call.getMethod(), information, entities)) {
                                contents(result).forEach(entities::found);
                            }
                        }
                        return result;
                    })));
        }
        return bean;
    }

    /** An entity from native SQL may have no table, and a statement that fails can end the whole transaction. */
    private static boolean returnsMappedRows(
            Method method, RepositoryInformation repository, EntitiesInDoubt entities) {
        if (!repository.isQueryMethod(method)) {
            return repository.isBaseClassMethod(method) && method.getName().startsWith("find");
        }
        Query query = AnnotatedElementUtils.findMergedAnnotation(method, Query.class);
        String name = query != null && !query.name().isEmpty()
                ? query.name()
                : repository.getDomainType().getSimpleName() + "." + method.getName();
        return !(query != null && query.nativeQuery())
                && !AnnotatedElementUtils.hasAnnotation(method, Procedure.class)
                && !entities.isNativeQuery(name);
    }

    /** A stream is left alone, since some drivers allow no other statement while it is open. */
    private static Stream<?> contents(@Nullable Object result) {
        Object value = ObjectUtils.unwrapOptional(result);
        if (value instanceof Collection<?> || value instanceof Streamable<?>) {
            return StreamSupport.stream(((Iterable<?>) value).spliterator(), false)
                    .flatMap(RepositoryFinds::entitiesInRow);
        }
        return entitiesInRow(value);
    }

    private static Stream<?> entitiesInRow(@Nullable Object row) {
        return row instanceof Object[] array ? Stream.of(array) : Stream.ofNullable(row);
    }
}
