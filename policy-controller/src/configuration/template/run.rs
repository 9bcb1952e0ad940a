//! Evaluates a program by the rules of Go's `text/template`.

use super::{
    error::{Cause, Fault},
    functions::{self, Session},
    limits::{self, Charge},
    program::{Body, Branch, Node, Operand, Pipeline, Program, Step, Term},
    value::Value,
};

pub fn run(program: &Program, dot: &Value, session: &mut Session) -> Result<Vec<u8>, Cause> {
    let mut run = Run { program, session, output: Vec::new(), variables: Vec::new(), depth: 0, line: 1 };
    match run.body(&program.main, dot) {
        Ok(()) => Ok(run.output),
        Err(fault) => Err(fault.at(run.line)),
    }
}

struct Run<'a> {
    program: &'a Program,
    session: &'a mut Session,
    output: Vec<u8>,
    variables: Vec<Value>,
    depth: usize,
    line: usize,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

type Items<'a> = Box<dyn Iterator<Item = (Value, Value)> + 'a>;

impl Run<'_> {
    fn body(&mut self, body: &Body, dot: &Value) -> Result<(), Fault> {
        let _charge = Charge::new(body.slots * size_of::<Value>());
        let callers = std::mem::replace(&mut self.variables, vec![Value::Nil; body.slots]);
        self.store(Some(&0), dot);
        self.nodes(&body.nodes, dot)?;
        self.variables = callers;
        Ok(())
    }

    fn nodes(&mut self, nodes: &[Node], dot: &Value) -> Result<Flow, Fault> {
        limits::check_depth(self.depth)?;
        self.depth += 1;
        let mut flow = Flow::Next;
        for node in nodes {
            self.line = node.line;
            flow = self.step(&node.step, dot)?;
            if flow != Flow::Next {
                break;
            }
        }
        self.depth -= 1;
        Ok(flow)
    }

    fn step(&mut self, step: &Step, dot: &Value) -> Result<Flow, Fault> {
        match step {
            Step::Text(text) => self.write(text)?,
            Step::Action(pipeline) => self.action(pipeline, dot)?,
            Step::If(branch) | Step::With(branch) => {
                let value = self.pipeline(&branch.pipeline, dot)?;
                self.store(branch.pipeline.targets.first(), &value);
                return match (value.is_true(), step) {
                    (true, Step::With(_)) => self.nodes(&branch.then, &value),
                    (true, _) => self.nodes(&branch.then, dot),
                    (false, _) => self.nodes(&branch.otherwise, dot),
                };
            }
            Step::Range(branch) => return self.range(branch, dot),
            Step::Template(name, argument) => self.template(name, argument.as_ref(), dot)?,
            Step::Break => return Ok(Flow::Break),
            Step::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn action(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<(), Fault> {
        match (self.pipeline(pipeline, dot)?, pipeline.targets.first()) {
            (Value::Nil, None) => self.write(b"<no value>"),
            (value, None) => {
                Value::check_walkable(std::slice::from_ref(&value))?;
                self.write(&value.printed())
            }
            (value, target) => {
                self.store(target, &value);
                Ok(())
            }
        }
    }

    fn template(&mut self, name: &str, argument: Option<&Pipeline>, dot: &Value) -> Result<(), Fault> {
        let body = self.program.defined.get(name).ok_or_else(|| Fault::UnknownTemplate(name.to_owned()))?;
        let argument = argument.map(|pipeline| self.pipeline(pipeline, dot)).transpose()?;
        self.session.budget.take_round()?;
        self.body(body, &argument.unwrap_or_default())
    }

    fn range(&mut self, branch: &Branch, dot: &Value) -> Result<Flow, Fault> {
        let collection = self.pipeline(&branch.pipeline, dot)?;
        let mut targets = branch.pipeline.targets.iter().rev();
        let (item_target, key_target) = (targets.next(), targets.next());
        let mut items = items(&collection, key_target.is_some())?.peekable();
        if items.peek().is_none() {
            self.store(item_target, &collection);
            return self.nodes(&branch.otherwise, dot);
        }
        for (key, item) in items {
            self.session.budget.take_round()?;
            self.store(key_target, &key);
            self.store(item_target, &item);
            if self.nodes(&branch.then, &item)? == Flow::Break {
                break;
            }
        }
        Ok(Flow::Next)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value, Fault> {
        let mut piped = None;
        for (operand, arguments) in pipeline.commands.iter().filter_map(|command| command.split_first()) {
            piped = Some(self.command(operand, arguments, piped, dot)?);
        }
        Ok(piped.unwrap_or_default())
    }

    fn command(
        &mut self,
        operand: &Operand,
        arguments: &[Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        self.session.budget.check()?;
        let Some((last, path)) = operand.fields.split_last() else {
            return self.term(&operand.term, arguments, piped, dot);
        };
        let mut receiver = self.term(&operand.term, &[], None, dot)?;
        for (name, next) in path.iter().zip(operand.fields.iter().skip(1)) {
            receiver = match self.field(&receiver, name, Vec::new())? {
                // Go passes over an absent key, but not over an explicit null.
                Some(Value::Nil) => return Err(Fault::NoField { field: next.clone(), kind: "nil" }),
                found => found.unwrap_or_default(),
            };
        }
        let arguments = self.arguments(arguments, piped, dot)?;
        Ok(self.field(&receiver, last, arguments)?.unwrap_or_default())
    }

    fn term(
        &mut self,
        term: &Term,
        arguments: &[Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        Ok(match term {
            Term::Function(name, function) => {
                let arguments = self.arguments(arguments, piped, dot)?;
                return function.call(name, &arguments, self.session);
            }
            Term::FirstThatIs(wanted) => return self.first_that_is(*wanted, arguments, piped, dot),
            Term::Denied(name) => return Err(Fault::Denied(name.clone())),
            _ if piped.is_some() || !arguments.is_empty() => return Err(NOT_A_FUNCTION),
            Term::Pipeline(pipeline) => return self.pipeline(pipeline, dot),
            Term::Dot => dot.clone(),
            Term::Variable(slot) => self.variables.get(*slot).cloned().unwrap_or_default(),
            Term::Nil => Value::Nil,
            Term::Bool(value) => Value::Bool(*value),
            Term::Int(value) => Value::Int(*value),
            Term::Float(value) => Value::Float(*value),
            Term::Text(text) => text.as_slice().into(),
        })
    }

    fn arguments(
        &mut self,
        operands: &[Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Vec<Value>, Fault> {
        let mut values = Vec::with_capacity(operands.len() + 1);
        for operand in operands {
            values.push(self.command(operand, &[], None, dot)?);
        }
        values.extend(piped);
        Ok(values)
    }

    fn first_that_is(
        &mut self,
        wanted: bool,
        operands: &[Operand],
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        let mut last = None;
        for operand in operands {
            let value = self.command(operand, &[], None, dot)?;
            if value.is_true() == wanted {
                return Ok(value);
            }
            last = Some(value);
        }
        piped.or(last).ok_or(Fault::Arity(0))
    }

    /// `None` for an absent key.
    fn field(
        &mut self,
        receiver: &Value,
        name: &str,
        mut arguments: Vec<Value>,
    ) -> Result<Option<Value>, Fault> {
        if let Some(method) = functions::method(receiver, name) {
            arguments.insert(0, receiver.clone());
            return method.call(name, &arguments, self.session).map(Some);
        }
        match receiver {
            Value::Nil => Ok(None),
            Value::Map(_) | Value::Context(_) if !arguments.is_empty() => Err(NOT_A_FUNCTION),
            Value::Map(map) => Ok(map.borrow().get(name).cloned()),
            Value::Context(fields) => fields
                .borrow()
                .get(name)
                .cloned()
                .map(Some)
                .ok_or_else(|| Fault::Unavailable(name.to_owned())),
            other => Err(Fault::NoField { field: name.to_owned(), kind: other.kind() }),
        }
    }

    fn store(&mut self, slot: Option<&usize>, value: &Value) {
        if let Some(variable) = slot.and_then(|slot| self.variables.get_mut(*slot)) {
            *variable = value.clone();
        }
    }

    fn write(&mut self, text: &[u8]) -> Result<(), Fault> {
        limits::check_size(self.output.len() + text.len())?;
        self.output.extend_from_slice(text);
        Ok(())
    }
}

const NOT_A_FUNCTION: Fault = Fault::Invalid("only a function takes arguments");

fn items(collection: &Value, needs_keys: bool) -> Result<Items<'_>, Fault> {
    Ok(match collection {
        Value::Nil => Box::new(std::iter::empty()),
        Value::Int(count) if !needs_keys => Box::new((0..*count).map(|index| (Value::Nil, index.into()))),
        Value::List(list) => Box::new((0..).map(Value::Int).zip(list.iter().cloned())),
        Value::Map(map) => {
            // A copy, because the loop may change the map.
            let entries: Vec<_> =
                map.borrow().iter().map(|(key, item)| (key.as_str().into(), item.clone())).collect();
            Box::new(entries.into_iter())
        }
        other => return Err(other.is_not("a list or map to range over")),
    })
}
