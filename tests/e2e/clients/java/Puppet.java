// Lets the Python tests call any Java library: see tests/e2e/harness/jms.py. Each line of input is
// one call, and is answered by one line.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.BlockingQueue;

public class Puppet {
  static final List<Object> objects = new ArrayList<>();
  static final Object UNFIT = new Object();

  public static void main(String[] unused) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    var calls = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = calls.readLine()) != null; ) {
      Object[] words = Arrays.stream(line.split(" ")).map(Puppet::read).toArray();
      try {
        Object[] arguments = Arrays.copyOfRange(words, 2, words.length);
        answers.println(write(call(words[0], (String) words[1], arguments)));
      } catch (InvocationTargetException thrown) {
        answers.println("!" + write(thrown.getCause()));
      } catch (ReflectiveOperationException | RuntimeException mistake) {
        answers.println("!" + write(mistake));
      }
    }
    System.exit(0);
  }

  // A listener that puts what it hears into the queue, and then throws if it is told to.
  public static Object listener(String type, BlockingQueue<Object> heard, boolean fails)
      throws ClassNotFoundException {
    Class<?>[] types = {Class.forName(type)};
    return Proxy.newProxyInstance(types[0].getClassLoader(), types, (self, method, arguments) -> {
      if (method.getDeclaringClass() == Object.class) {
        return method.invoke(types, arguments);
      }
      heard.add(arguments == null ? method.getName() : arguments[0]);
      if (fails) {
        throw new IllegalStateException("the listener failed");
      }
      return null;
    });
  }

  // A text as the target names a class.
  static Object call(Object target, String name, Object[] arguments)
      throws ReflectiveOperationException {
    Class<?> type = target instanceof String text ? Class.forName(text) : target.getClass();
    for (Executable each : name.equals("new") ? List.of(type.getConstructors()) : methods(type)) {
      boolean isNamed = each instanceof Constructor || each.getName().equals(name);
      Object[] fitted = isNamed ? fit(each.getParameterTypes(), arguments) : null;
      if (fitted != null) {
        return each instanceof Method method
            ? method.invoke(target, fitted)
            : ((Constructor<?>) each).newInstance(fitted);
      }
    }
    throw new NoSuchMethodException(type.getName() + "." + name + Arrays.toString(arguments));
  }

  // A hidden class is called through its interfaces.
  static List<Method> methods(Class<?> type) {
    boolean isPublic = Modifier.isPublic(type.getModifiers());
    return Arrays.stream(isPublic ? new Class<?>[] {type} : type.getInterfaces())
        .flatMap(each -> Arrays.stream(each.getMethods()))
        .toList();
  }

  static Object[] fit(Class<?>[] types, Object[] arguments) {
    if (types.length != arguments.length) {
      return null;
    }
    Object[] fitted = new Object[types.length];
    Arrays.setAll(fitted, i -> fit(types[i], arguments[i]));
    return Arrays.asList(fitted).contains(UNFIT) ? null : fitted;
  }

  static Object fit(Class<?> type, Object value) {
    if (!type.isPrimitive()) {
      return value == null || type.isInstance(value) ? value : UNFIT;
    }
    if (value instanceof Number number) {
      return switch (type.getName()) {
        case "byte" -> (Object) number.byteValue();
        case "short" -> (Object) number.shortValue();
        case "char" -> (Object) (char) number.intValue();
        case "int" -> (Object) number.intValue();
        case "long" -> (Object) number.longValue();
        case "float" -> (Object) number.floatValue();
        case "double" -> (Object) number.doubleValue();
        default -> UNFIT;
      };
    }
    return type == boolean.class && value instanceof Boolean ? value : UNFIT;
  }

  static Object read(String word) {
    String rest = word.substring(1);
    return switch (word.charAt(0)) {
      case 'n' -> null;
      case 'b' -> (Object) rest.equals("true");
      case 'i' -> (Object) Long.valueOf(rest);
      case 'd' -> (Object) Double.valueOf(rest);
      case 'x' -> Base64.getDecoder().decode(rest);
      case 's' -> new String(Base64.getDecoder().decode(rest), StandardCharsets.UTF_8);
      default -> objects.get(Integer.parseInt(rest));
    };
  }

  static String write(Object value) {
    if (value == null) {
      return "n";
    } else if (value instanceof Boolean) {
      return "b" + value;
    } else if (value instanceof Float || value instanceof Double) {
      return "d" + value;
    } else if (value instanceof Number) {
      return "i" + value;
    } else if (value instanceof byte[] bytes) {
      return "x" + Base64.getEncoder().encodeToString(bytes);
    } else if (value instanceof String || value instanceof Character) {
      return "s" + write(value.toString().getBytes(StandardCharsets.UTF_8)).substring(1);
    }
    objects.add(value);
    return "o" + (objects.size() - 1) + ":" + value.getClass().getName();
  }

  // Java's bytes would come back to Python as a copy.
  public static byte[] bodyOf(javax.jms.BytesMessage message) throws javax.jms.JMSException {
    byte[] body = new byte[(int) message.getBodyLength()];
    message.readBytes(body);
    return body;
  }
}
