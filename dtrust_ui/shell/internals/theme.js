// Reports a change of theme, which shows as a change of the text's colour.

export default ({ parentElement, setTriggerValue }) => {
  parentElement.style.transition = "color 1ms";
  parentElement.ontransitionend = () => setTriggerValue("theme", true);
};
